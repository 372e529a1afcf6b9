"""The field linguist's loop on a table of paradigms: fill its blanks, check its forms, and choose what to ask next."""
