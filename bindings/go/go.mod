module ninegrid

go 1.23
