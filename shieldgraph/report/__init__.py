"""What leaves the database: tables, graphs, and the HTML page. Nothing here knows SQL."""
