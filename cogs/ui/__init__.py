"""The buttons, forms, panels and text that commands are made of."""
