"""The sequence-to-tree decoder of Susanto and Lu (2017), which writes a tree level by level."""
