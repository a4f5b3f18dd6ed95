<?xml version="1.0" encoding="UTF-8"?>
<mime-info xmlns="http://www.freedesktop.org/standards/shared-mime-info">
  <mime-type type="application/x-leat-flow">
    <comment>Leat flow</comment>
    <sub-class-of type="text/plain"/>
    <icon name="leat-desktop"/>
    <glob pattern="*.flow.toml" weight="60"/>
  </mime-type>
</mime-info>
