"""What a system has learnt: a folder for each analysis."""
