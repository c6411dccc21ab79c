"""The text of an airframe file, drafted from what a builder knows of the parts."""
