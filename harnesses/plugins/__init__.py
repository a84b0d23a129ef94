"""Code for harness behaviour that a descriptor cannot express. Each plugin is imported when first needed."""
