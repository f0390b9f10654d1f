"""The one table reader: any file as plain tables with their headers found. It knows no Django."""
