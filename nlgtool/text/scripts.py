"""Character classes shared by tokens, words and metrics, for the `regex` module in its V1 mode."""

# Hangul is spaced, but its particles attach to names, so it too is read a character at a time.
UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}ーｰ\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}]"
LETTERS = rf"[[\p{{L}}\p{{M}}]--{UNSPACED}]+"
NUMBER = r"\d+(?:[.,]\d+)*"
