module cuferry

go 1.24
