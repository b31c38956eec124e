"""Reading the files that users bring: images, PDFs, tables and ANSI/NIST-ITL transactions."""
