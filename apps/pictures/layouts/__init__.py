"""Labelled pictures as labelling tools save them. Nothing here touches the database."""
