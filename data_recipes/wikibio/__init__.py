"""WikiBio: infoboxes and first sentences (Lebret, Grangier and Auli, 2016; CC BY-SA 3.0)."""
