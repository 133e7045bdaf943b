# The "price" work in R's fixest. It reads only the columns that it needs.
library(data.table)
library(fixest)
setDTthreads(0)
setFixest_nthreads(0)
path <- commandArgs(trailingOnly = TRUE)[1]
rows <- fread(path, select = c("tract", "hour", "miles", "score", "fare"), stringsAsFactors = TRUE)
tracts <- fread(sub("[.]csv$", "_tracts.csv", path))
rows[tracts, share := i.share, on = "tract"]
print(coeftable(feols(I(fare / miles) ~ share + log(miles) + score | hour, rows, cluster = ~tract, lean = TRUE)))
