-- The CSV of returns $RETURNS as the view `returns`.
CREATE VIEW returns AS
FROM read_csv(getenv('RETURNS'), auto_detect = false, header = true, quote = '"', escape = '"',
    columns = {order_id: 'INTEGER', reason: 'VARCHAR'});
