# `auto` with the built-in voice model in place of CAM++.
extends: auto
features:
  voices: builtin_voices
