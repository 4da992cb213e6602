"""Texts and pictures to features."""
