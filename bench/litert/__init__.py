"""Records what LiteRT gives, for TestTFLiteAgainstLiteRT in tests/."""
