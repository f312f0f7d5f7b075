"""The programs of NVDLA's four engines, as their registers state them, and what each computes."""
