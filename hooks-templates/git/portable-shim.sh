#!/bin/sh
# Made by `ridealong install`. Add your own commands below.
