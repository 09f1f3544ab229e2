def pdf_with(*lines, **information):
    """A one-page PDF. A line is its words, or those and their size."""
    sized = (line if isinstance(line, tuple) else (line, 12) for line in lines)
    stream = f"BT 24 TL 72 720 Td {' '.join(f'/F {size} Tf ({words}) Tj T*' for words, size in sized)} ET"
    objects = [
        "<< /Type /Catalog /Pages 2 0 R >>",
        "<< /Type /Pages /Kids [3 0 R] /Count 1 >>",
        "<< /Type /Page /Parent 2 0 R /MediaBox [0 0 612 792] /Contents 4 0 R /Resources << /Font << /F 5 0 R >> >> >>",
        f"<< /Length {len(stream)} >>\nstream\n{stream}\nendstream",
        "<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica >>",
        f"<< {' '.join(f'/{key} ({value})' for key, value in information.items())} >>",
    ]
    body, table = "%PDF-1.4\n", "xref\n0 7\n0000000000 65535 f \n"
    for number, content in enumerate(objects, 1):
        table += f"{len(body):010} 00000 n \n"
        body += f"{number} 0 obj\n{content}\nendobj\n"
    return f"{body}{table}trailer\n<< /Size 7 /Root 1 0 R /Info 6 0 R >>\nstartxref\n{len(body)}\n%%EOF".encode()
