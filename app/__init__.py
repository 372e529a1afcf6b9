"""morpholens"""
