<?xml version="1.0" encoding="UTF-8"?>
<mime-info xmlns="http://www.freedesktop.org/standards/shared-mime-info">
  <mime-type type="application/x-ridgehop-plan">
    <comment>Ridgehop plan</comment>
    <sub-class-of type="text/plain"/>
    <icon name="ridgehop"/>
    <!-- Other programs use this ending too, so any of them may outrank it. -->
    <glob pattern="*.ron" weight="40"/>
  </mime-type>
</mime-info>
