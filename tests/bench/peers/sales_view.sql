-- The sales CSV $INPUT as the view `data`. Given the layout, DuckDB need not sample the file.
CREATE VIEW data AS
FROM read_csv(getenv('INPUT'), auto_detect = false, header = true, quote = '"', escape = '"',
    columns = {order_id: 'INTEGER', date: 'DATE', region: 'VARCHAR', product: 'VARCHAR',
        quantity: 'INTEGER', amount: 'DOUBLE'});
