"""The recipes that fetch or export each model. Their libraries load slowly, so a function imports what it uses."""
