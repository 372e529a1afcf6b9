"""What learners make of growing vocabularies, as children meet them."""
