"""The force feed's own terms: lever profiles, datagrams and the sender's end. None is compiled."""
