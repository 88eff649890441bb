"""The speakers' colours, in order of first speech."""

# Okabe and Ito's, which people with any common colour blindness can tell apart. The yellow is darker, and the black
# is grey, so that each shows on white and on black. They repeat, so a name or a lane always goes with a colour.
COLOURS = ("#1f7fc0", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#cfc22e", "#8b929c")
