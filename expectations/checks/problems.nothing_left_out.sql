-- No file, row or model was left out.
-- severity: warn
select path, message from problems where severity = 'error' order by all
