"""The tool parser, which is pretrained: it scores calls by the texts in their schema."""
