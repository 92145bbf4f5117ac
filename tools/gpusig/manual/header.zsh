#compdef gpusig
