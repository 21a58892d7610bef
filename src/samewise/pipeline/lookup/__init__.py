"""One source, prepared once, that answers one question at a time: which of your entities is this?"""
