// Runs a command while a file is open, as an editor or a spreadsheet keeps it: hold FILE COMMAND
#include <stdio.h>
#include <stdlib.h>

int main(int count, char **arguments) {
    if (count != 3 || !fopen(arguments[1], "r")) {
        return 99;
    }
    return system(arguments[2]);
}
