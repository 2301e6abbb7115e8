"""How a text is to read, as in van der Sluis et al., "Information Retrieval eXperience (IRX)"."""
