"""Models of the parts that are wired to a board, from their makers' facts and not our drivers."""
