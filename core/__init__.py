"""The vocabulary of all other folders: rows, features, symbols, edits, classes, results and uncertainty."""
