"""A run in other forms. The HTML here is also what the pages show, so there is one view of a round."""
