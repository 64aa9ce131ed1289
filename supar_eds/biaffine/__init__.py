"""The span-aware biaffine edge parser: subclasses of SuPar's transform, model and parser."""
