"""To and from the objects of other libraries, each of which is imported only when used."""
