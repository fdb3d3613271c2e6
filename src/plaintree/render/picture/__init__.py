"""A tree as a picture. One scene says what is shown; each format has a module that draws it."""
