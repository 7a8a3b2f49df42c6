"""The protocol on a user's own objects: any model, any array or frame, any labels."""
