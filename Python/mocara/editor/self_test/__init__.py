"""`Mocara.SelfTest`: tries, in a scratch folder, what Mocara takes to be true of the editor but could not confirm."""
