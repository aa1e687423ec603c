// Package tokens turns text into the tokens of MiniLM and SmolLM2, given their tokenizer.json.
//
// Libraries split the words into pieces. What comes before that, cleaning the text and
// finding its words, is here, because they differ from Hugging Face's tokenizers on it. So does
// gomlx/go-huggingface v0.4, which loses the spaces in SmolLM2's text.
//
// Imports: nothing of ours.
package tokens
