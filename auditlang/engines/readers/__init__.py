"""File formats, apart from the engines that read them."""
