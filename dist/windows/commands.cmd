@rem Opens a terminal in which "ridgehop" works from any folder.
@set "PATH=%~dp0;%PATH%"
@cmd /k echo Type ridgehop --help for the commands.
