"""The pages, with the styles and scripts that they carry inside them."""
