; The installer. It is for one user, and so needs no administrator.
; dist/package defines VERSION, FILES (the folder to install), REMOVALS (a line to delete each file), ICON and OUTPUT.
Target amd64-unicode
ManifestDPIAware true
RequestExecutionLevel user
!ifdef QUICK
  SetCompressor zlib
!else
  ; The dictionary spans a whole program, so that the second one adds almost nothing.
  SetCompressor /SOLID lzma
  SetCompressorDictSize 96
!endif

!include LogicLib.nsh
!include MUI2.nsh
!include WinVer.nsh

!define PLAN_TYPE "Ridgehop.Plan"
!define CLASSES "Software\Classes"
!define UNINSTALL_KEY "Software\Microsoft\Windows\CurrentVersion\Uninstall\Ridgehop"
!define SHCNE_ASSOCCHANGED 0x08000000

Name "Ridgehop"
OutFile "${OUTPUT}"
InstallDir "$LOCALAPPDATA\Programs\Ridgehop"
InstallDirRegKey HKCU "${UNINSTALL_KEY}" "UninstallString"
BrandingText "Ridgehop ${VERSION}"

!define MUI_ICON "${ICON}"
!define MUI_UNICON "${ICON}"
!define MUI_FINISHPAGE_RUN "$INSTDIR\ridgehop.exe"
!insertmacro MUI_PAGE_DIRECTORY
!insertmacro MUI_PAGE_INSTFILES
!insertmacro MUI_PAGE_FINISH
!insertmacro MUI_UNPAGE_CONFIRM
!insertmacro MUI_UNPAGE_INSTFILES
!insertmacro MUI_LANGUAGE "English"

; A program that is running cannot be opened for writing.
!macro WaitUntilClosed program
  ${DoWhile} ${FileExists} "$INSTDIR\${program}"
    ClearErrors
    FileOpen $0 "$INSTDIR\${program}" a
    ${IfNot} ${Errors}
      FileClose $0
      ${Break}
    ${EndIf}
    ${IfNot} ${Cmd} `MessageBox MB_RETRYCANCEL|MB_ICONEXCLAMATION "Ridgehop is running. Save your work and close it first." /SD IDCANCEL IDRETRY`
      Abort "Ridgehop is running. Nothing was changed."
    ${EndIf}
  ${Loop}
!macroend

!macro RefreshAssociations
  System::Call "shell32::SHChangeNotify(i ${SHCNE_ASSOCCHANGED}, i 0, p 0, p 0)"
!macroend

Function .onInit
  ${IfNot} ${AtLeastWin10}
    MessageBox MB_ICONSTOP "Ridgehop needs Windows 10 or later." /SD IDOK
    Abort
  ${EndIf}
FunctionEnd

; Other programs use the ending too. Ridgehop is always offered under "Open with", and takes the ending only if it is free.
Function AssociatePlans
  WriteRegStr HKCU "${CLASSES}\${PLAN_TYPE}" "" "Ridgehop plan"
  WriteRegStr HKCU "${CLASSES}\${PLAN_TYPE}\DefaultIcon" "" "$INSTDIR\ridgehop.exe,0"
  WriteRegStr HKCU "${CLASSES}\${PLAN_TYPE}\shell\open\command" "" '"$INSTDIR\ridgehop.exe" "%1"'
  ReadRegStr $0 HKCU "${CLASSES}\.ron" ""
  ReadRegStr $1 HKLM "${CLASSES}\.ron" ""
  EnumRegValue $2 HKCU "${CLASSES}\.ron\OpenWithProgids" 0
  EnumRegValue $3 HKLM "${CLASSES}\.ron\OpenWithProgids" 0
  ${If} "$0$1$2$3" == ""
    WriteRegStr HKCU "${CLASSES}\.ron" "" "${PLAN_TYPE}"
  ${EndIf}
  WriteRegStr HKCU "${CLASSES}\.ron\OpenWithProgids" "${PLAN_TYPE}" ""
  !insertmacro RefreshAssociations
FunctionEnd

Function un.AssociatePlans
  ReadRegStr $0 HKCU "${CLASSES}\.ron" ""
  ${If} $0 == "${PLAN_TYPE}"
    DeleteRegValue HKCU "${CLASSES}\.ron" ""
  ${EndIf}
  DeleteRegValue HKCU "${CLASSES}\.ron\OpenWithProgids" "${PLAN_TYPE}"
  DeleteRegKey /ifempty HKCU "${CLASSES}\.ron\OpenWithProgids"
  DeleteRegKey /ifempty HKCU "${CLASSES}\.ron"
  DeleteRegKey HKCU "${CLASSES}\${PLAN_TYPE}"
  !insertmacro RefreshAssociations
FunctionEnd

Section
  !insertmacro WaitUntilClosed ridgehop.exe
  !insertmacro WaitUntilClosed ridgehop.com
  ; Only an earlier version knows all of its own files. With _?= it runs in place, and so can be waited for.
  ${If} ${FileExists} "$INSTDIR\uninstall-ridgehop.exe"
    ExecWait '"$INSTDIR\uninstall-ridgehop.exe" /S _?=$INSTDIR'
  ${EndIf}
  SetOutPath "$INSTDIR"
  File /r "${FILES}/*"
  WriteUninstaller "$INSTDIR\uninstall-ridgehop.exe"
  Call AssociatePlans

  ; The shortcuts start in this folder.
  SetOutPath "$DOCUMENTS"
  CreateShortcut "$SMPROGRAMS\Ridgehop.lnk" "$INSTDIR\ridgehop.exe"
  CreateShortcut "$SMPROGRAMS\Ridgehop commands.lnk" "$INSTDIR\commands.cmd" "" "$INSTDIR\ridgehop.exe"

  WriteRegStr HKCU "${UNINSTALL_KEY}" "DisplayName" "Ridgehop"
  WriteRegStr HKCU "${UNINSTALL_KEY}" "DisplayVersion" "${VERSION}"
  WriteRegStr HKCU "${UNINSTALL_KEY}" "DisplayIcon" "$INSTDIR\ridgehop.exe,0"
  WriteRegStr HKCU "${UNINSTALL_KEY}" "Publisher" "The Ridgehop contributors"
  WriteRegStr HKCU "${UNINSTALL_KEY}" "InstallLocation" "$INSTDIR"
  WriteRegStr HKCU "${UNINSTALL_KEY}" "UninstallString" '"$INSTDIR\uninstall-ridgehop.exe"'
  WriteRegDWORD HKCU "${UNINSTALL_KEY}" "NoModify" 1
  WriteRegDWORD HKCU "${UNINSTALL_KEY}" "NoRepair" 1
SectionEnd

; It removes what was installed, by name. Plans, preferences and downloads stay.
Section Uninstall
  !insertmacro WaitUntilClosed ridgehop.exe
  !insertmacro WaitUntilClosed ridgehop.com
  Call un.AssociatePlans
  Delete "$SMPROGRAMS\Ridgehop.lnk"
  Delete "$SMPROGRAMS\Ridgehop commands.lnk"
  !include "${REMOVALS}"
  Delete "$INSTDIR\uninstall-ridgehop.exe"
  RMDir "$INSTDIR"
  DeleteRegKey HKCU "${UNINSTALL_KEY}"
SectionEnd
