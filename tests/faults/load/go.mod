module nodespec.test/load

go 1.27.3
