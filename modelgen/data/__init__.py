"""Reading examples from files, and writing solutions back in the same layout."""
