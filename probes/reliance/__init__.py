"""What the choice of an inflection rests on: one part of the input is changed, and the affix is watched."""
