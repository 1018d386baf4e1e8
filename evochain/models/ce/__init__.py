"""The cross-entropy method, ant colonies and the compact GA: their study files, and what their studies answer."""
