"""An explanation in a terminal, as a picture and in a notebook. Users' text stays text in all."""
