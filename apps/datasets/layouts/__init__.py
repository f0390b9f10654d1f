"""Tables as sensors and their readings: which column is which, and what each cell means. It knows no Django."""
